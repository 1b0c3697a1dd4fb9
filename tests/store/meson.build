foreach name : ['codec', 'file', 'query', 'sql']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('store/' + name, program, kwargs: test_options)
endforeach
