facade: 2 # bad-value
name: types
version: "1.0" # bad-value
types:
  Unknown: list<Strng> # unknown-type
  Loop: list<Loop> # cycle
  Twice: { enum: { a: { code: 1 }, b: { code: "1" } } } # repeated-name
  Both: { type: string, fields: {} } # bad-type
  Empty: { type: integer, min: 2, max: 1 } # bad-type
  Never: { type: date, min: 2027-02-01, max: 2027-01-31 } # bad-type
  Flags: { type: string, pattern: "(?i)a" } # bad-pattern
  Bound: { type: string, min: 1 } # misplaced-key
  Default: { type: integer, max: 5, default: 6 } # bad-value
  Tree: { fields: { left: Tree? } } # cycle
  Twice: string # repeated-name
tools:
  plant:
    effect: read # missing-key
    input:
      tree: Tree
      now: date # reserved-name
