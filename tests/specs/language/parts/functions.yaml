types:
  Size:
    fields:
      width: integer
      height: { type: integer, default: 3 }
      depth: integer?

functions:
  volume:
    args:
      size: { type: Size, default: { width: 2 } }
    returns: integer

tools:
  measure:
    description: The default of a function's argument may be a record.
    effect: read
    input:
      size: Size
    output:
      usual: volume()
      given: size | volume
