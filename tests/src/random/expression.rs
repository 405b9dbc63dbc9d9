//! Random expressions of a wanted type. Any of them may be none.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Text,
    Integer,
    Number,
    Decimal,
    Boolean,
    Date,
    Time,
    Grade,
    Thing,
    Things,
    Texts,
    Integers,
    Table,
}

use Ty::*;

pub const PLAIN: &[Ty] = &[Text, Integer, Number, Decimal, Boolean, Date, Time, Grade];
pub const LEAVING: &[Ty] = &[Text, Integer, Number, Decimal, Boolean, Date, Time, Grade, Texts, Integers, Table];

/// The fields of the reply record `Thing`.
pub const FIELDS: &[(&str, &str, Ty)] = &[
    ("unitId", "string", Text),
    ("unit_id", "string?", Text),
    ("self", "integer", Integer),
    ("Self", "integer?", Integer),
    ("Page Count", "Small", Integer),
    ("type", "number", Number),
    ("Вес", "number?", Number),
    ("3d", "decimal", Decimal),
    ("@price", "decimal?", Decimal),
    ("crate", "boolean", Boolean),
    ("日本", "boolean?", Boolean),
    ("", "date", Date),
    ("a\"b", "date?", Date),
    ("_", "datetime", Time),
    ("clone", "datetime?", Time),
    ("field", "Option", Grade),
    ("gen", "Option?", Grade),
    ("code", "Code?", Text),
    ("parent", "Thing?", Thing),
    ("twin", "Thing", Thing),
    ("children", "list<Thing>", Things),
    ("others", "list<Thing?>?", Things),
    ("tags", "list<string>", Texts),
    ("notes", "list<string?>?", Texts),
    ("codes", "list<Code>", Texts),
    ("counts", "list<integer?>", Integers),
    ("labels", "map<string>?", Table),
];

impl Ty {
    pub fn spelled(self) -> &'static str {
        FIELDS.iter().find(|field| field.2 == self).unwrap().1.trim_end_matches('?')
    }
}

/// In a form, `S`, `I` and the like stand for expressions of those types; `=` for two of one plain type.
const PLACEHOLDERS: &[(char, Ty)] = &[
    ('S', Text),
    ('I', Integer),
    ('N', Number),
    ('M', Decimal),
    ('B', Boolean),
    ('D', Date),
    ('T', Time),
    ('G', Grade),
    ('R', Thing),
    ('L', Things),
    ('X', Texts),
    ('Y', Integers),
    ('K', Table),
];

fn forms(ty: Ty) -> &'static [&'static str] {
    match ty {
        Text => &[
            "$S ~ $I ~ '{}\"\\\\'",
            "$S + $S",
            "$S | upper",
            "$G | lower",
            "$S | title | trim | capitalize",
            "$S | replace('a', $S)",
            "$X | join(', ')",
            "$Y | join",
            "$X | first",
            "$X[$I]",
            "$X | max",
            "$K[$S]",
            "$K.key",
            "$K[$G]",
            "$S[1:$I]",
            "$S | last",
            "$M | string",
            "$G | string",
            "($S | excerpt($I)).text",
            "$S | match('a(b)?')",
            "$S | from_base64",
            "$S | quote('sql')",
            "$G | quote('json')",
            "$D | format_date('%d.%m')",
            "$T | format_date('epoch', $S)",
            "{'a': $S, 1: 'b'}[$I]",
            "($K | items | first).value",
            "$L | join('-', attribute='unitId')",
            "shout($S, times=$I)",
            "$S | shout",
            "caller.id",
            "caller['région']",
            "$S | verbatim",
            "('yes' if $B else 'no') | string",
        ],
        Integer => &[
            "$I + $I",
            "$I - 1",
            "2 * $I",
            "$I // $I",
            "$I % 3",
            "$I ** 2",
            "-$I",
            "$I | abs",
            "$I | round(-1)",
            "$S | length",
            "$L | length",
            "$K | length",
            "$Y | sum",
            "$Y | min",
            "$Y | last",
            "$L | sum(attribute='Self')",
            "$S | integer",
            "$N | round | integer",
            "$B | integer",
            "$D | days_until($D)",
            "$T | days_until(now)",
            "($S | tail(3)).total_chars",
            "weigh($R).self",
            "caller.level",
        ],
        Number => &[
            "$I / $I",
            "$N * 2",
            "$N + $I",
            "-$N",
            "$N ** $I",
            "$N // 0.5",
            "$N | round(2)",
            "$M | number",
            "half($N)",
            "[$N, 1] | sum",
        ],
        Decimal => &[
            "$M * 1.2",
            "$M * (1 + 0.2)",
            "$I * $M",
            "$M / 3",
            "$M % $M",
            "$M | round(1)",
            "$S | decimal",
            "$L | map(attribute='3d') | sum",
        ],
        Boolean => &[
            "$= == $=",
            "$= != $=",
            "$I < $I",
            "1 < $I <= 9",
            "$M >= 0.5",
            "$S > $S",
            "$G > 'A+'",
            "$D <= '2027-01-31'",
            "$T < '2027-01-31T09:30:00.5+01:00'",
            "$B and $B",
            "$B or $B",
            "not $B",
            "$R is none",
            "$L is not none",
            "$S is defined",
            "$S in $X",
            "$S not in ['a', $S | required]",
            "$I in $Y",
            "$M in [1, 2.5]",
            "$G in ['A+', 'self']",
            "$S in $K",
            "$S in $S",
            "$S is startingwith($S)",
            "$I is odd",
            "$B is true",
            "$S | boolean",
            "$X == []",
            "'admin' in caller.scopes",
            "($S | excerpt(1)).truncated",
            "('a' if $B else 'b') == 'a'",
            "$S in []",
        ],
        Date => &[
            "$S | date",
            "$I | date('%Y%m%d')",
            "$D | plus(days=$I)",
            "$T | local_date('Asia/Tokyo')",
            "[$D, today] | min",
        ],
        Time => &[
            "$S | datetime('%d.%m.%Y %H:%M', 'UTC')",
            "$I | datetime('epoch')",
            "$T | plus(hours=1, minutes=$I)",
            "$D | datetime",
        ],
        Grade => &["$S | to(Option)", "$G | default('A-')", "[$G, 'self'] | max"],
        Thing => &[
            "$L | first",
            "$L[$I]",
            "$L | lookup('self', $I)",
            "$L | lookup('unit_id', $S)",
            "$L | max(attribute='3d')",
            "$S | from_json(Thing)",
        ],
        Things => &[
            "$L | selectattr('self', 'gt', $I, default=false)",
            "$L | rejectattr('parent', 'none')",
            "$L | reject('none')",
            "$L | selectattr('crate', default=true)",
            "$L | sort(attribute='parent.unitId', reverse=true)",
            "$L | unique(attribute='type')",
            "$L | reverse | list",
            "$L[:2]",
            "$L + $L",
            "[$R, $R]",
            "$L | default([])",
            "$L | map(attribute='twin')",
        ],
        Texts => &[
            "$S | split(',')",
            "$S | split",
            "[$S, 'b']",
            "$X | map('upper')",
            "$X | unique | sort",
            "$Y | map('string')",
            "$L | map(attribute='unit_id', default='-')",
            "$X | select('defined')",
            "$K | items | map(attribute='key')",
            "$X | map('replace', 'a', $S)",
        ],
        Integers => &[
            "[$I, 2]",
            "$Y | select('even', default=false)",
            "$X | map('length')",
            "$L | map(attribute='Page Count')",
            "$Y[1:]",
        ],
        Table => &["{'a': $S | required, 'b': 'c'}", "$K | default({})"],
    }
}

fn literal(ty: Ty) -> &'static str {
    match ty {
        Text => "'a \\u202e b'",
        Integer => "7",
        Number => "-1.5",
        Decimal => "('19.90' | decimal)",
        Boolean => "true",
        Date => "today",
        Time => "now",
        Grade => "('10' | to(Option))",
        Thing => "('{}' | from_json(Thing))",
        Things => "('[]' | from_json('list<Thing>'))",
        Texts => "['a', 'b']",
        Integers => "[1, -2]",
        Table => "{'a': 'b'}",
    }
}

/// The names that an expression may read.
#[derive(Clone, Default)]
pub struct Names(pub Vec<(String, Ty)>);

impl Names {
    pub fn with(&self, name: &str, ty: Ty) -> Self {
        Self(self.0.iter().filter(|known| known.0 != name).cloned().chain([(name.to_owned(), ty)]).collect())
    }

    /// One that can stand before `.` or `|`.
    pub fn expression(&self, rng: &mut Rng, ty: Ty, depth: u32) -> String {
        let known: Vec<_> = self.0.iter().filter(|known| known.1 == ty).collect();
        let below = |rng: &mut Rng, ty| self.expression(rng, ty, depth.saturating_sub(1));
        match rng.u32(..if depth == 0 { 5 } else { 16 }) {
            0..=2 if !known.is_empty() => rng.choice(known).unwrap().0.clone(),
            4 if depth == 0 => format!("({})", literal(ty)),
            0..=5 if depth == 0 && ty == Thing => known.last().map_or(literal(ty).to_owned(), |known| known.0.clone()),
            0..=5 => {
                let fields: Vec<_> = FIELDS.iter().filter(|field| field.2 == ty).collect();
                format!("{}['{}']", below(rng, Thing), rng.choice(fields).unwrap().0)
            }
            6 => format!("({} if {} else {})", below(rng, ty), below(rng, Boolean), below(rng, ty)),
            7 => format!("({} | default({}))", below(rng, ty), below(rng, ty)),
            8 => {
                let tested = below(rng, ty);
                format!("({tested} if {tested} is not none{})", if rng.bool() { "" } else { " else none" })
            }
            9 => format!("({} | required)", below(rng, ty)),
            _ => {
                let (form, alike) = (rng.choice(forms(ty)).unwrap(), *rng.choice(PLAIN).unwrap());
                let mut parts = form.split('$');
                let mut text = parts.next().unwrap().to_owned();
                for part in parts {
                    let ty = PLACEHOLDERS.iter().find(|known| part.starts_with(known.0)).map_or(alike, |known| known.1);
                    text += &(below(rng, ty) + &part[1..]);
                }
                format!("({text})")
            }
        }
    }

    /// One that is never none.
    pub fn certain(&self, rng: &mut Rng, ty: Ty, depth: u32) -> String {
        let value = self.expression(rng, ty, depth);
        if ty == Boolean { format!("{value} | default(false)") } else { format!("{value} | required") }
    }
}
