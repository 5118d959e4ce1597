# Tries every combination of the listed settings.
{}
