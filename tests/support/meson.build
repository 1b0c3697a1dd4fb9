support_deps = [tasks_dep, dependency('gio-2.0')]
support_includes = [includes, include_directories('..')]
support_lib = static_library('support',
  'htrace-file.c',
  'proto-text.c',
  'sshd.c',
  'support.c',
  c_args: [
    '-DEM_TEST_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    '-DEM_TEST_BUILD_ROOT="@0@"'.format(meson.project_build_root()),
  ],
  include_directories: support_includes,
  dependencies: support_deps,
)
glib_for_tsan = shared_module('glib-for-tsan', 'glib-for-tsan.c',
  dependencies: dependency('glib-2.0').partial_dependency(compile_args: true, includes: true),
  override_options: ['b_sanitize=none'],
  link_args: '-Wl,-z,lazy',
)
if get_option('b_sanitize') == 'thread'
  test_env.set('LD_PRELOAD', glib_for_tsan.full_path())
endif
support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: support_includes,
  dependencies: support_deps,
)
