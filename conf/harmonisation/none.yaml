# Leaves differences between sites as they are.
{}
