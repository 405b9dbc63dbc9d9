//! Outcomes and rules, and the errors that they declare.

use super::Checker;
use super::expr::IfNone;
use super::scope::Place;
use super::sent::Slot;
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{DeclaredError, ErrorCode, Outcome, Rule, Verdict};
use crate::section::{At, Many, Named, items};
use crate::source::{Span, Text};

impl<'a> Checker<'a> {
    /// The last of several may have no condition, and is then for all other replies.
    pub(super) fn outcomes(&mut self, outcomes: &'a [ast::Outcome]) -> Vec<Outcome> {
        let is_fallback = |position| position > 1 && position == outcomes.len();
        (1..).zip(outcomes).map(|(position, outcome)| self.outcome(outcome, is_fallback(position))).collect()
    }

    fn outcome(&mut self, outcome: &'a ast::Outcome, is_fallback: bool) -> Outcome {
        let (mut checked, facts) =
            self.matcher(outcome.span, &outcome.status, &outcome.when, outcome.unread.is_empty() && !is_fallback);
        let word = outcome.is.as_str();
        checked.is =
            match ErrorCode::ALL.iter().find(|code| code.word() == word) {
                Some(code) => Verdict::Error(self.guarded(facts, |this| {
                    this.declared_error(*code, &outcome.message, &outcome.details, outcome.span)
                })),
                None if word == "absent" => Verdict::Absent,
                None if word == "ok" => Verdict::Ok,
                None => {
                    let choices = ["ok", "absent"].into_iter().chain(ErrorCode::ALL.iter().map(|code| code.word()));
                    self.report(
                        Diagnostic::new(Code::BadValue, outcome.is.span, format!("`{word}` is not an outcome"))
                            .suggest(word, choices),
                    );
                    return checked;
                }
            };
        if !matches!(checked.is, Verdict::Error(_)) && (outcome.message.is_some() || outcome.details.is_some()) {
            self.report(Diagnostic::new(
                Code::MisplacedKey,
                outcome.is.span,
                "only an error has a `message` or `details`",
            ));
        }
        checked
    }

    /// The replies that an outcome is for, and the facts that then hold.
    pub(super) fn matcher(
        &mut self,
        span: Span,
        statuses: &Option<Many<At<u32>>>,
        when: &Option<Text>,
        needs_condition: bool,
    ) -> (Outcome, Vec<String>) {
        if items(statuses).is_empty() && when.is_none() && needs_condition {
            self.report(Diagnostic::new(
                Code::MissingKey,
                span,
                "this needs `status` or `when`, or it would match every reply",
            ));
        }
        for status in items(statuses).iter().filter(|status| !(200..600).contains(&status.value)) {
            self.report(Diagnostic::new(Code::BadValue, status.span, "a status is a number from 200 to 599"));
        }
        let (test, facts) = when
            .as_ref()
            .map(|when| self.condition(when, IfNone::False))
            .map(|when| (when.test.expr, when.facts))
            .unzip();
        let statuses = items(statuses).iter().map(|status| status.value as u16).collect();
        (Outcome { span, statuses, when: when.clone().zip(test), is: Verdict::Ok }, facts.unwrap_or_default())
    }

    /// Each rule narrows what comes after it.
    pub(super) fn rules(&mut self, rules: &'a Option<Many<ast::Rule>>) -> Vec<Rule> {
        let checked = items(rules).iter().map(|rule| {
            let that = self.condition(&rule.that, IfNone::False);
            let error = self.declared_error(rule.code, &rule.message, &rule.details, rule.span);
            self.scope.learn(that.facts);
            Rule { text: rule.that.clone(), that: that.test.expr, error }
        });
        checked.collect()
    }

    fn declared_error(
        &mut self,
        code: ErrorCode,
        message: &Option<Text>,
        details: &'a Option<Named<ast::Output>>,
        span: Span,
    ) -> DeclaredError {
        let message = message.clone().unwrap_or_else(|| Text::new(usual_message(code), span));
        let message =
            self.viewing(|view| view.place = Place::Message, |this| this.text_template(&message, Slot::Words)).expr;
        let in_output = std::mem::take(&mut self.tool.in_output);
        let details = details
            .as_ref()
            .map(|details| self.guarded(Vec::new(), |this| this.output_fields(details)))
            .unwrap_or_default();
        self.tool.in_output = in_output;
        DeclaredError {
            code,
            message,
            details: details.into_iter().map(|(field, value)| (field.name, value.expr)).collect(),
        }
    }
}

fn usual_message(code: ErrorCode) -> &'static str {
    match code {
        ErrorCode::InvalidInput => "The arguments are not valid.",
        ErrorCode::Unauthenticated => "You must sign in first.",
        ErrorCode::Forbidden => "You may not do this.",
        ErrorCode::NotFound => "There is no such record.",
        ErrorCode::Rejected => "The request was turned down.",
        ErrorCode::Conflict => "The record is not in a state that allows this.",
        ErrorCode::Unavailable => "The upstream system is not available.",
        ErrorCode::RateLimited => "The upstream system asks for fewer requests.",
        ErrorCode::InProgress => "The work is still in progress.",
        ErrorCode::TooLarge => "The request asks for too much.",
        ErrorCode::UpstreamError => "The upstream system reported an error.",
    }
}
