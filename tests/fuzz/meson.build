targets_dep = declare_dependency(
  link_with: static_library('targets', 'forge.c', 'questions.c', 'targets.c', '../draw/scene.c',
    dependencies: [support_dep, export_dep, live_dep],
  ),
  dependencies: [support_dep, export_dep, live_dep],
)
test('fuzz/targets', executable('test-targets', 'test-targets.c', dependencies: targets_dep), kwargs: test_options)
# Only tests/fuzz/run builds it, with Clang.
executable('fuzzer', 'fuzzer.c', dependencies: targets_dep, link_args: '-fsanitize=fuzzer', build_by_default: false)
