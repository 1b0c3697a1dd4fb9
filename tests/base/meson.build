foreach name : ['layers', 'numbers', 'output', 'text']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('base/' + name, program, kwargs: test_options)
endforeach
