foreach name : ['symbols', 'lines', 'import', 'places']
  program = executable('test-' + name, 'test-' + name + '.c', 'builds.c', dependencies: support_dep)
  test('symbols/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + [agent]})
endforeach
subdir('unwind')
