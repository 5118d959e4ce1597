# Your own option here can be any imbalanced-learn sampler.
{}
