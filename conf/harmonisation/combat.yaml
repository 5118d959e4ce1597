# Evens out the measurements between sites (ComBat); needs dataset.site.
_target_: hwad.Combat
# Predictors whose effects are kept apart from the sites', such as [age, sex].
preserve: []
