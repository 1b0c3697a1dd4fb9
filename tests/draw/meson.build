test('draw/pictures', executable('test-painting', 'test-pictures.c', dependencies: [support_dep, draw_dep]),
  kwargs: test_options)
