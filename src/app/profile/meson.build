profile_sources = files(
  'event-chooser.c',
  'libraries-view.c',
  'options-button.c',
  'rule-list.c',
  'tree-search.c',
  'tree-views.c',
) + gnome.compile_resources('profile-resources', 'profile.gresource.xml', c_name: 'em_profile')
