symbols_sources += files(
  'cfi.c',
  'exidx.c',
  'expression.c',
  'idioms.c',
  'image.c',
  'machine.c',
  'rule.c',
  'table.c',
  'unwind.c',
)
