test('draw/pictures', executable('test-painting', 'test-pictures.c', dependencies: [support_dep, draw_dep]),
  kwargs: test_options)
scene_lib = static_library('scene', 'scene.c', dependencies: [support_dep, draw_dep])
foreach name : ['flags', 'sample-lanes', 'trace-lanes']
  program = executable('test-' + name, 'test-' + name + '.c', link_with: scene_lib,
    dependencies: [support_dep, draw_dep])
  test('draw/' + name, program, kwargs: test_options)
endforeach
