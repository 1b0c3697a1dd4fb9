plain = ['b_sanitize=none', 'b_coverage=false']
faults = executable('faults', 'faults.c',
  c_args: ['-fno-omit-frame-pointer'],
  link_args: ['-Wl,--build-id'],
  dependencies: dependency('threads'),
  override_options: plain + ['optimization=0'],
)
bare_faults = executable('bare-faults', 'faults.c',
  c_args: ['-fomit-frame-pointer', '-DWITHOUT_FRAME_POINTERS'],
  link_args: ['-static', '-s'],
  dependencies: dependency('threads'),
  override_options: plain + ['optimization=0'],
)
test('analysis/findings',
  executable('test-findings', 'test-findings.c', 'made-up.c', dependencies: [support_dep, analysis_dep]),
  kwargs: test_options + {'depends': test_options['depends'] + [faults, bare_faults]},
)
