builds = []
foreach build : [['quick', 100], ['slowed', 130]]
  builds += executable(build[0], 'program.c',
    c_args: ['-fno-omit-frame-pointer', '-DPARSE_PERCENT=@0@'.format(build[1])],
    link_args: ['-Wl,--build-id'],
    override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=0'],
  )
endforeach
test('analysis/compare',
  executable('test-compare', 'test-compare.c', 'diff.c', 'noise.c', '../../cli/checks.c',
    dependencies: [support_dep, analysis_dep],
  ),
  kwargs: test_options + {'depends': test_options['depends'] + builds},
)
