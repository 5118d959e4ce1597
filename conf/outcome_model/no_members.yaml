estimators: null
