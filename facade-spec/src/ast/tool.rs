//! Tools as they are written.

use super::TypeSyntax;
use crate::ir::{Effect, ErrorCode, Format, PageBy};
use crate::section;
use crate::section::{At, Many, Named, Needed, Period, TextOr};
use crate::source::Text;
use crate::yaml::Node;

section! {
    /// One business operation.
    pub struct Tool {
        /// What it does and when to use it, for agents.
        description: Needed<Text>,
        /// What it does to the legacy system.
        effect: Needed<At<Effect>>,
    } optional {
        /// Its name for people.
        title: Text,
        /// The scopes that the caller must have.
        scopes: Many<Text>,
        /// The time for the whole call. By default 30s.
        timeout: At<Period>,
        /// For a write: `natural` if repeating it is harmless, or how its keys are kept.
        idempotency: At<TextOr<Idempotency>>,
        /// Its arguments.
        input: Named<TypeSyntax>,
        /// The legacy requests behind it.
        calls: Named<Call>,
        /// Names for expressions.
        lets as "let": Named<Text>,
        /// Rules that must hold before any write.
        require: Many<Rule>,
        /// The question that the person must accept before any write, or `false`.
        confirm: Text,
        /// Rules that must hold at the end.
        ensure: Many<Rule>,
        /// The only fields that leave.
        output: Named<Output>,
        /// One sentence for people, made from the output.
        summary: Text,
    }
}

section! {
    pub struct Idempotency {} optional {
        /// How long a key is remembered. By default 24h.
        keep: At<Period>,
        /// The name of an added tool that reports what became of a key.
        status_tool: Text,
    }
}

section! {
    /// One legacy request.
    pub struct Call {} optional {
        /// The path of a GET.
        get: Text,
        /// The path of a POST.
        post: Text,
        /// The path of a PUT.
        put: Text,
        /// The path of a PATCH.
        patch: Text,
        /// The path of a DELETE.
        delete: Text,
        /// The upstream's name; needed when there are several.
        upstream: Text,
        /// Query parameters. A list repeats its key.
        query: Named<Node>,
        /// Headers.
        headers: Named<Node>,
        /// A JSON body: a tree of templates, in which `{$each, $as, $value}` makes a list.
        json: Node,
        /// A form body: a tree of templates.
        form: Node,
        /// An XML body: one template, whose values are escaped.
        xml: Text,
        /// A plain text body.
        text: Text,
        /// An XML-RPC request.
        xmlrpc: XmlRpc,
        /// The format of the reply. By default `json`.
        format: At<Format>,
        /// What separates the cells of a CSV reply.
        delimiter: Text,
        /// The type of the reply.
        returns: TypeSyntax,
        /// The type of `body` in outcomes, beside that of the reply.
        error_body: TypeSyntax,
        /// Whether it only reads. By default only GET does.
        safe: At<bool>,
        /// The call is skipped, and is none, unless this holds.
        when: Text,
        /// What replies mean; the first that matches counts.
        outcomes: Many<Outcome>,
        /// `partial`: the tool still answers if this call fails.
        on_failure: At<OnFailure>,
        /// How the list is paged, or `false` if the first page is all that is wanted.
        pages: At<TextOr<Pages>>,
        /// Repeats the read until a condition holds.
        poll: Poll,
        /// How long the reply may be reused.
        cache: At<Period>,
        /// For how long the upstream itself drops repeats of a write that carries `intent`.
        deduplicated: At<Period>,
        /// A read that finds this write's effect by `intent`.
        recover: Box<Call>,
        /// Under `recover`: picks the write's record from `body`.
        found: Text,
        /// Under `recover`: the longest that a request can stay on its way. After it, a write that is not found is
        /// sent again.
        settle: At<Period>,
    }
}

section! {
    /// A list in a body, with one value for each item of another.
    pub struct EachItem {
        /// The list: an expression.
        each as "$each": Text,
        /// A tree of templates.
        value as "$value": Node,
    } optional {
        /// The name of the item. By default `item`.
        item as "$as": Text,
    }
}

crate::words! {
    pub enum OnFailure {
        /// The tool fails. This is the default.
        Fail = "fail",
        /// Outputs that need the call are null, and are named in `unavailable`.
        Partial = "partial",
    }
}

section! {
    pub struct XmlRpc {
        /// The method's name.
        method: Text,
    } optional {
        /// Its parameters: a list of template trees.
        params: Many<Node>,
    }
}

section! {
    /// What a reply means.
    pub struct Outcome {
        /// `ok`, `absent`, or an error code.
        is: Text,
    } optional {
        /// A status code, or a list of them.
        status: Many<At<u32>>,
        /// A condition on `body`.
        when: Text,
        /// The error's message. It sees only inputs and `caller`.
        message: Text,
        /// Fields of the error, which may read `body`.
        details: Named<Output>,
    }
}

section! {
    pub struct Pages {
        /// What moves from page to page.
        by: PageBy,
    } optional {
        /// The items of one page, which is `body`. By default `body` itself.
        items: Text,
        /// The query parameter, or the key of the body, that moves.
        param: Text,
        /// The next token or link.
        next: Text,
        /// The number of items in the whole list.
        total: Text,
        /// The most pages that one tool call reads. By default 20.
        max: At<u32>,
    }
}

section! {
    pub struct Poll {
        /// The condition on `body` that ends the wait.
        until: Text,
        /// The pause between reads.
        every: At<Period>,
        /// The longest wait, after which the last reply stands.
        limit as "for": At<Period>,
    } optional {}
}

section! {
    /// A condition, and the error if it does not hold.
    pub struct Rule {
        /// The condition.
        that: Text,
        /// The error's code.
        code as "else": ErrorCode,
    } optional {
        /// The error's message. It sees only inputs and `caller`.
        message: Text,
        /// Fields of the error.
        details: Named<Output>,
    }
}

/// An expression, or a mapping that says more.
pub type Output = TextOr<OutputMapping>;

section! {
    /// A field that leaves, given by `value`, `fields` or `each`.
    pub struct OutputMapping {} optional {
        /// What the field means.
        description: Text,
        /// An expression.
        value: Text,
        /// Pins the type of `value`, so that a legacy change cannot alter it.
        ty as "type": TypeSyntax,
        /// An object.
        fields: Named<Output>,
        /// The field is null unless this holds.
        when: Text,
        /// A list, with one `value` or one object of `fields` for each item of this list.
        each: Text,
        /// The name of the item. By default `item`.
        item as "as": Text,
        /// Names for expressions about the item.
        lets as "let": Named<Text>,
        /// Keeps the items for which this holds.
        keep as "where": Text,
        /// The key to sort by, or a list of keys.
        sort: Many<Text>,
        /// Sorts from the greatest to the least.
        descending: At<bool>,
        /// The most items: a number, or an input that has a `max`.
        limit: Text,
        /// Reads for each item that is kept.
        calls: Named<Call>,
    }
}
