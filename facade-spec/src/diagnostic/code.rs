//! The stable code of each kind of diagnostic. The manual's list is generated from this one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// A lint: a finding only with `--deny warnings`.
    Warning,
}

macro_rules! codes {
    ($($severity:ident { $($variant:ident $name:literal $meaning:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code {
            $($(#[doc = $meaning] $variant,)*)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $($(Self::$variant => $meaning,)*)* }
            }

            pub fn severity(self) -> Severity {
                match self { $($(Self::$variant => Severity::$severity,)*)* }
            }
        }
    };
}

codes! {
    Error {
        UnreadableFile "unreadable-file" "A file is missing, or is not text.",
        OverLimit "over-limit" "A limit on size, nesting, aliases or includes is passed.",
        BadYaml "bad-yaml" "The file is not well-formed YAML.",
        BadDocument "bad-document" "An API document, a WSDL or a sample cannot be read, or has a broken reference in an operation in use.",
        UnknownOperation "unknown-operation" "The API document has no operation with this method and path.",
        BadRequest "bad-request" "A parameter, a body or a reply's format is not as the API document says.",
        NotDrafted "not-drafted" "`facade add` cannot draft a tool from this operation, or into this file.",
        Broken "broken" "With the new version of the legacy API, a call would fail.",
        UnknownKey "unknown-key" "A mapping has a key that means nothing there.",
        RepeatedName "repeated-name" "A key, a name or a legacy code is given twice.",
        MissingKey "missing-key" "A key that is needed is not there.",
        BadValue "bad-value" "A key has a value of the wrong form.",
        MisplacedKey "misplaced-key" "A key does not go with the keys or the tool around it.",
        ReservedName "reserved-name" "The name is one that Facade gives a meaning.",
        UnknownType "unknown-type" "No type has this name.",
        BadType "bad-type" "The type cannot be used in this place.",
        BadPattern "bad-pattern" "The regular expression is broken, or would mean something else in JavaScript.",
        BadSyntax "bad-syntax" "An expression or a template does not parse, or uses Jinja that Facade lacks.",
        UnknownName "unknown-name" "No input, call, `let`, claim, upstream or enum name is spelled so.",
        OutOfScope "out-of-scope" "The name exists, but may not be read in this place.",
        UnknownField "unknown-field" "The record has no such field.",
        UnknownFilter "unknown-filter" "No filter, test or function has this name.",
        BadArguments "bad-arguments" "A filter, a test or a function is given the wrong arguments.",
        TypeMismatch "type-mismatch" "A value has another type than its place needs.",
        MayBeNone "may-be-none" "A value may be none where that would drop data or change a request.",
        UnquotedText "unquoted-text" "Free text could rewrite the upstream's query language.",
        BadPath "bad-path" "The path is not a plain path below the upstream's URL.",
        Cycle "cycle" "Calls, `let` names or types need each other.",
        WholeRecord "whole-record" "A legacy record would leave, or be sent, without its fields being named.",
        WriteInRead "write-in-read" "A call that writes stands where only reads may.",
        BadDependency "bad-dependency" "A rule, a write or a confirmation needs a value that it may not rest on.",
        UnsafeWrite "unsafe-write" "A write lacks what its promises need.",
        FailedScenario "failed-scenario" "In `facade test`, the server does not do what a scenario expects.",
        BrokenPromise "broken-promise" "In `facade test --faults`, a failure or a hostile value breaks one of Facade's promises.",
    }
    Warning {
        Deprecated "deprecated" "The API document marks an operation, a parameter or a field in use as deprecated.",
        Changed "changed" "With the new version of the legacy API, a tool would mean something else.",
        ConfusableTools "confusable-tools" "Two tools have names or descriptions that say the same, so an agent may call the wrong one.",
        SensitiveOutput "sensitive-output" "An output, or the legacy field behind it, looks secret, personal or internal.",
        UnboundedList "unbounded-list" "A list in the output is as long as the legacy system makes it, and may fill an agent's context.",
        RawCode "raw-code" "A legacy code leaves as it is, and an agent must guess what it means.",
        MissingDescription "missing-description" "An input has no description, or that of a tool only repeats its name.",
        MirroredEndpoint "mirrored-endpoint" "A tool passes one reply on under the legacy names, and adds nothing to it.",
        SummaryIgnoresState "summary-ignores-state" "The summary says the same whatever state the output reports.",
        CouldBeEnum "could-be-enum" "An input is free text, though only a few values mean anything.",
        UnusedCall "unused-call" "A read is sent on every call, though nothing uses its reply and no outcome of it is an error.",
        UnusedInput "unused-input" "An agent is asked for an input that nothing reads.",
        UnusedLet "unused-let" "Nothing reads a `let`.",
        UnusedType "unused-type" "Nothing uses a type.",
        UnportableName "unportable-name" "Some clients refuse this name of a tool or an input, and often the whole tool list with it.",
        BadAllow "bad-allow" "An `allow` comment names no lint, gives no reason, or has nothing to allow.",
    }
}
