//! The limits of a sent value, to tell when a new document takes less than the old one did.

use super::{Kind, Schema};
use crate::source::Text;
use crate::types::{Declared, LegacyCode};

/// A value of a request.
pub struct Sent {
    /// In the document.
    pub name: Text,
    pub gives: Bounds,
    pub takes: Bounds,
}

#[derive(Clone, Default)]
pub struct Bounds {
    least: Option<f64>,
    most: Option<f64>,
    longest: Option<f64>,
    /// Empty if any value will do.
    pub codes: Vec<LegacyCode>,
}

impl Bounds {
    pub fn of_schema(schema: &Schema) -> Self {
        let number = |text: &Option<Text>| text.as_ref()?.parse().ok();
        let item = if let Kind::List(item) = &schema.kind { item } else { schema };
        Self {
            least: number(&schema.minimum),
            most: number(&schema.maximum),
            longest: number(&schema.max_length),
            codes: item.codes.clone(),
        }
    }

    pub fn of_input(Declared { limits, .. }: &Declared) -> Self {
        let number = |text: &Option<String>| text.as_ref()?.parse().ok();
        Self {
            least: number(&limits.min),
            most: number(&limits.max),
            longest: limits.max_length.map(f64::from),
            codes: Vec::new(),
        }
    }

    pub fn of_text(text: &str) -> Self {
        let number = text.parse().ok();
        Self { least: number, most: number, longest: Some(text.chars().count() as f64), codes: Vec::new() }
    }
}

impl Sent {
    /// Each new limit that the value may pass, such as `at most 50`.
    pub fn narrowed_since(&self, old: &Self) -> Vec<String> {
        let (new, others) = (&self.takes, [&old.takes, &self.gives]);
        let lowered = |limit: fn(&Bounds) -> Option<f64>| {
            limit(new).filter(|new| others.iter().all(|other| limit(other).is_none_or(|other| other > *new)))
        };
        let raised = new.least.filter(|new| others.iter().all(|other| other.least.is_none_or(|other| other < *new)));
        let lost_codes = old.takes.codes.is_empty() || old.takes.codes.iter().any(|code| !new.codes.contains(code));
        let codes: Vec<_> = new.codes.iter().map(|code| format!("`{code}`")).collect();
        let limits = [
            raised.map(|least| format!("at least {least}")),
            lowered(|bounds| bounds.most).map(|most| format!("at most {most}")),
            lowered(|bounds| bounds.longest).map(|longest| format!("at most {longest} characters")),
            (lost_codes && !codes.is_empty()).then(|| format!("only {}", codes.join(", "))),
        ];
        limits.into_iter().flatten().collect()
    }
}
