# The target is read as classes.
{}
