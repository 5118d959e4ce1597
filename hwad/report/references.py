"""The works that the methods cite, by the form in which they cite them."""

REFERENCES = {
    "Blanche et al. 2013": (
        "Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing time-dependent areas under receiver "
        "operating characteristic curves for censored event times with competing risks. Stat Med 2013;32:5381-5397."
    ),
    "Breiman 2001": "Breiman L. Random forests. Mach Learn 2001;45:5-32.",
    "Chen and Guestrin 2016": "Chen T, Guestrin C. XGBoost: a scalable tree boosting system. Proc KDD 2016:785-794.",
    "Cortes and Vapnik 1995": "Cortes C, Vapnik V. Support-vector networks. Mach Learn 1995;20:273-297.",
    "Cox 1972": "Cox DR. Regression models and life-tables. J R Stat Soc B 1972;34:187-220.",
    "Geurts et al. 2006": "Geurts P, Ernst D, Wehenkel L. Extremely randomized trees. Mach Learn 2006;63:3-42.",
    "Holm 1979": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70.",
    "Johnson et al. 2007": (
        "Johnson WE, Li C, Rabinovic A. Adjusting batch effects in microarray expression data using empirical Bayes "
        "methods. Biostatistics 2007;8:118-127."
    ),
    "Lundberg and Lee 2017": (
        "Lundberg SM, Lee SI. A unified approach to interpreting model predictions. Adv Neural Inf Process Syst "
        "2017;30."
    ),
    "Nadeau and Bengio 2003": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003;52:239-281.",
    "Pedregosa et al. 2011": (
        "Pedregosa F, et al. Scikit-learn: machine learning in Python. J Mach Learn Res 2011;12:2825-2830."
    ),
    "Wilson 1927": (
        "Wilson EB. Probable inference, the law of succession, and statistical inference. J Am Stat Assoc "
        "1927;22:209-212."
    ),
    "Wolbers et al. 2014": (
        "Wolbers M, Blanche P, Koller MT, Witteman JCM, Gerds TA. Concordance for prognostic models with competing "
        "risks. Biostatistics 2014;15:526-539."
    ),
    "Wolpert 1992": "Wolpert DH. Stacked generalization. Neural Netw 1992;5:241-259.",
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]
