types:
  Country:
    enum: [SE, NO]
  Branch:
    enum:
      north: { code: 010 }
      south: { code: 8 }
  Grade:
    enum: [A+, A-]

tools:
  spelling:
    description: Unquoted values keep their spelling, and awkward names their wire names.
    effect: read
    input: { country: Country, branch: Branch }
    calls:
      self:
        get: /unit
        query: { v: 1.10, country: "{{ country }}", branch: "{{ branch }}", flag: no }
        returns: { fields: { unitId: integer, unit_id: integer, self: Grade, branch: Branch } }
    output:
      unitId: self.unitId
      unit_id: self.unit_id
      self: self.self
      type: self.branch
