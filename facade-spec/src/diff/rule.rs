//! The rules of the diff. The manual's list is generated from this one, and from the fixtures that each rule has.

use serde::Serialize;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// A caller that worked may now fail, or misread a result.
    Breaking,
    /// No caller breaks, but more may leave or be done, or a guard is other than it was.
    Sensitive,
    Compatible,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Breaking, Self::Sensitive, Self::Compatible];

    pub fn word(self) -> &'static str {
        match self {
            Self::Breaking => "breaking",
            Self::Sensitive => "sensitive",
            Self::Compatible => "compatible",
        }
    }
}

macro_rules! rules {
    ($($class:ident { $($variant:ident $id:literal $why:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($(#[doc = $why] $variant,)*)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub fn id(self) -> &'static str {
                match self { $($(Self::$variant => $id,)*)* }
            }

            /// Why such a change matters.
            pub fn why(self) -> &'static str {
                match self { $($(Self::$variant => $why,)*)* }
            }

            pub fn class(self) -> Class {
                match self { $($(Self::$variant => Class::$class,)*)* }
            }
        }
    };
}

rules! {
    Breaking {
        ServerRenamed "server-renamed" "Clients know the server by its name, and the journal forgets the keys of the old one.",
        ToolRemoved "tool-removed" "Prompts and programs that call it fail.",
        InputRemoved "input-removed" "Unknown arguments are refused, so a call that still gives it fails.",
        InputRequired "input-required" "A call that leaves it out fails.",
        InputNarrowed "input-narrowed" "Some values that were accepted are now refused.",
        TypeChanged "type-changed" "Callers send or read the old type.",
        OutputRemoved "output-removed" "Whoever reads it finds nothing.",
        OutputNullable "output-nullable" "Whoever reads it does not expect null.",
        NameRemoved "name-removed" "A call that gives the name fails, and one who waits for it waits for ever.",
        OutputNameAdded "output-name-added" "The old schema refuses the name, and no caller has a case for it.",
        CodeMoved "code-moved" "The same legacy state now reads as another name, or as an error.",
        AccessNarrowed "access-narrowed" "Callers who were served are now refused.",
        ConfirmationAdded "confirmation-added" "Clients that cannot ask a person can no longer make the call.",
        KeepShortened "keep-shortened" "A late repeat, which was harmless, now makes the write again.",
    }
    Sensitive {
        FieldExposed "field-exposed" "Agents learn legacy data that this tool did not give them.",
        OutputRecomputed "output-recomputed" "The same output may now tell more of the legacy data, or something else.",
        CodeAdded "code-added" "The name now stands for a legacy state that it did not.",
        DefaultChanged "default-changed" "The same call now asks for something else.",
        AccessWidened "access-widened" "Other callers than before are served.",
        RuleAdded "rule-added" "Calls that were answered may now be refused.",
        RuleChanged "rule-changed" "A rule decides who may see or do what.",
        RuleRemoved "rule-removed" "What the rule refused is now allowed.",
        OutcomeChanged "outcome-changed" "A legacy reply now counts as something else, perhaps a failure as a success.",
        ConfirmationChanged "confirmation-changed" "No person approves the write any more, or they see other facts when they do.",
        EffectChanged "effect-changed" "Clients decide by the effect whether to ask before a call.",
        WriteAdded "write-added" "An agent can change something that it could not.",
        WriteChanged "write-changed" "The same call now changes something else in the legacy system.",
        SafeClaimed "safe-claimed" "Only the author's word says that the request changes nothing; it is retried and not journaled.",
        RepeatChanged "repeat-changed" "That one intent has at most one effect rests on this.",
        VerbatimAdded "verbatim-added" "The value can rewrite the legacy system's query.",
        ReadWidened "read-widened" "A value that chooses what is read, or that a rule rests on, is new, gone or changed.",
        ReadingChanged "reading-changed" "The same reply now gives other values, or only a part of a list.",
        UpstreamChanged "upstream-changed" "Requests go to another system, or with other credentials or trust.",
    }
    Compatible {
        ToolAdded "tool-added" "No caller knows it yet.",
        InputAdded "input-added" "Calls that leave it out work as before.",
        InputWidened "input-widened" "All that was accepted still is.",
        OutputAdded "output-added" "Callers pass over fields that they do not know.",
        OutputNarrowed "output-narrowed" "Every new value fits the old schema.",
        OutputAdjusted "output-adjusted" "It keeps its type, and tells of no legacy field that did not leave before.",
        ClaimDropped "claim-dropped" "The tool no longer reads the claim; any rule or request that did has its own line.",
        KeepLengthened "keep-lengthened" "Repeats are harmless for longer.",
        ErrorDeclared "error-declared" "A reply that was an error has a better one.",
        RequestChanged "request-changed" "Callers do not see how the legacy system is asked.",
        SettingChanged "setting-changed" "It changes how the server runs, and not what it promises.",
        Reworded "reworded" "Only words change. Agents act on descriptions, so read them.",
    }
}
