# Trains on the classes in their real proportions.
{}
