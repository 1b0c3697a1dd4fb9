foreach name : ['profile-views', 'source']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: [support_dep, analysis_dep, draw_dep])
  test('analysis/' + name, program, kwargs: test_options)
endforeach
