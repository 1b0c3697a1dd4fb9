# The tests build it for themselves; this tells the linters how.
static_library('kitchen', 'kitchen.c', build_by_default: false)

foreach name : ['symbols', 'lines', 'import', 'places', 'libraries']
  program = executable('test-' + name, 'test-' + name + '.c', 'builds.c', dependencies: [support_dep, analysis_dep])
  test('symbols/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + [agent]})
endforeach
subdir('unwind')
