# `ninja emberline-update-po` merges new strings into the catalogues.
catalogues = import('i18n').gettext('emberline', preset: 'glib', args: ['--no-location'])[0]
