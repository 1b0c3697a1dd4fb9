foreach name : ['symbols']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('symbols/' + name, program, kwargs: test_options)
endforeach
subdir('unwind')
