foreach name : ['sorter', 'threads']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('ingest/' + name, program, kwargs: test_options)
endforeach
