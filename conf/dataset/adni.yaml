# @package _global_
# Your own download of the ADNI study, at dataset.path.
defaults:
  - override /study: adni

dataset:
  _target_: hwad.load_adni
  # ADNIMERGE, a folder with the separate tables, or the ADNIMERGE2 archive.
  path: null
  # DX_bl for the five stages, or DX for CN, MCI and dementia. With outcome.after, it is a score such as MMSE.
  target: null
  # For what comes later: the diagnosis that people must have at baseline, CN or MCI.
  start: null
  # In the separate tables, a measure belongs to a visit within this many days.
  window: 90
  # Adds plasma p-tau217, which only the separate tables have.
  plasma: false
  # With the label, the modalities make the paper's 35 columns, or 21 without cognition.
  cognition: true
  modalities:
    demographics: [AGE, PTGENDER, PTEDUCAT, PTETHCAT, PTRACCAT, PTMARRY]
    genetics: [APOE4]
    cognition: [CDRSB_bl, ADAS11_bl, ADAS13_bl, ADASQ4_bl, MMSE_bl,
                RAVLT_immediate_bl, RAVLT_learning_bl, RAVLT_forgetting_bl, RAVLT_perc_forgetting_bl,
                LDELTOTAL_BL, TRABSCOR_bl, FAQ_bl, mPACCdigit_bl, mPACCtrailsB_bl]
    mri: [Ventricles_bl, Hippocampus_bl, WholeBrain_bl, Entorhinal_bl, Fusiform_bl, MidTemp_bl, ICV_bl]
    csf: [ABETA_bl, TAU_bl, PTAU_bl]
    pet: [FDG_bl, AV45_bl, FBB_bl]
  categorical: [PTGENDER, PTEDUCAT, PTETHCAT, PTRACCAT, PTMARRY, APOE4]
  # numbers, or categories as in the paper.
  csf: numbers
  # Rows that lack more than this share of all the predictors above are left out.
  max_missing: 0.3
  classes: null
  positive: null
  where: null
  missing_values: null
