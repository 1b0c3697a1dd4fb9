foreach name : ['browser', 'stacks']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('export/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + [faults]})
endforeach
