foreach name : ['call-tree', 'metrics', 'ranking', 'stack-options', 'table-order', 'trace-tables']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: [support_dep, analysis_dep])
  test('analysis/' + name, program, kwargs: test_options)
endforeach
subdir('views')
subdir('timeline')
subdir('findings')
subdir('compare')
