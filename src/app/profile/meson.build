profile_sources = files()
