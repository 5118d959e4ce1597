"""Tables with the label worked into their predictors, on which no score means anything."""
