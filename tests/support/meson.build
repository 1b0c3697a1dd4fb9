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
support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: support_includes,
  dependencies: support_deps,
)
