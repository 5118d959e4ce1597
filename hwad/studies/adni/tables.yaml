# How ADNIMERGE's columns follow from ADNI's separate tables. Each entry is joined to the visits by RID.
#   date     The record nearest to a visit counts. An entry without one holds for every visit.
#   where    The records to use, as a pandas query on text.
#   order    Of several records for one person or day, the first in this order counts.
#   numbers  Each column's formula. Of several, the first that has a value counts.
#   words    Each column's source, and a pattern for each of its words. The CSV files hold codes, and the package labels.
#   pivot    The table has a row for each value of this column, which holds the next one.
#   limits   Each assay's name in COMMENT, and the ends of its range.
- table: DXSUM
  date: EXAMDATE
  words:
    DX: [DIAGNOSIS, {CN: 1|cn, MCI: 2|mci, Dementia: 3|dementia}]
- table: ARM
  where: "~ENROLLED.str.contains('^-|ail', na=False)"
  order: [RANDDATE]
  words:
    DX_bl: [ARM, {CN: '[147]|nl.*', LMCI: '[258]|l?mci.*', AD: '[369]|ad.*', EMCI: 10|emci.*, SMC: 11|smc.*}]
- table: PTDEMOG
  where: VISCODE != 'f'
  order: [VISDATE]
  numbers:
    AGE: AGE_AT_VISDATE
    PTEDUCAT: PTEDUCAT
  words:
    PTGENDER: [PTGENDER, {Male: 1|male, Female: 2|female}]
    PTETHCAT: [PTETHCAT, {Hisp/Latino: 1|hisp.*, Not Hisp/Latino: 2|not .*, Unknown: 3|unknown}]
    PTMARRY:
      - PTMARRY
      - {Married: 1|married, Widowed: 2|widowed, Divorced: 3|divorced, Never married: 4|never.*, Unknown: 5|unknown,
         Domestic partnership: 6|domestic.*}
    PTRACCAT:
      - PTRACCAT
      - {More than one: '6|more.*|.*\|.*', Am Indian/Alaskan: 1|am.*, Asian: 2|asian, Black: 4|black.*, White: 5|white,
         Hawaiian/Other PI: '[389]|.*hawaiian.*|.*pacific.*', Unknown: 7|unknown}
- table: APOERES
  words:
    APOE4: [GENOTYPE, {"0": '\D?[23]/\D?[23]', "1": '\D?[23]/\D?4|\D?4/\D?[23]', "2": '\D?4/\D?4'}]
- table: CDR
  date: VISDATE
  numbers:
    CDRSB: [CDRSB, CDMEMORY + CDORIENT + CDJUDGE + CDCOMMUN + CDHOME + CDCARE]
- table: ADAS
  date: VISDATE
  numbers: {ADAS11: TOTSCORE, ADAS13: TOTAL13}
- table: MMSE
  date: VISDATE
  numbers: {MMSE: MMSCORE}
- table: FAQ
  date: VISDATE
  numbers: {FAQ: FAQTOTAL}
- table: NEUROBAT
  date: VISDATE
  numbers:
    RAVLT_immediate: AVTOT1 + AVTOT2 + AVTOT3 + AVTOT4 + AVTOT5
    RAVLT_learning: AVTOT5 - AVTOT1
    RAVLT_forgetting: AVTOT5 - AVDEL30MIN
    RAVLT_perc_forgetting: 100 * (AVTOT5 - AVDEL30MIN) / AVTOT5
    LDELTOTAL: LDELTOTAL
    TRABSCOR: TRABSCOR
    DIGITSCOR: DIGITSCOR
# A scan that nobody has reviewed counts. One that failed in a region counts for the others.
- &mri
  table: UCSFFSX7
  date: EXAMDATE
  order: [STATUS, FIELD_STRENGTH, IMAGEUID]
  where: OVERALLQC != 'Fail' and HIPPOQC != 'Fail'
  numbers: {Hippocampus: ST29SV + ST88SV}
- <<: *mri
  where: OVERALLQC not in ['Fail', 'Hippocampus Only'] and HIPPOQC != 'Fail'
  numbers: {Entorhinal: ST24CV + ST83CV}
- <<: *mri
  where: OVERALLQC not in ['Fail', 'Hippocampus Only'] and HIPPOQC != 'Fail' and TEMPQC != 'Fail'
  numbers: {Fusiform: ST26CV + ST85CV}
- <<: *mri
  where: OVERALLQC not in ['Fail', 'Hippocampus Only'] and TEMPQC != 'Fail'
  numbers: {MidTemp: ST40CV + ST99CV}
- <<: *mri
  where: OVERALLQC not in ['Fail', 'Hippocampus Only'] and VENTQC != 'Fail'
  numbers: {Ventricles: ST37SV + ST96SV + ST30SV + ST89SV}
- <<: *mri
  where: OVERALLQC not in ['Fail', 'Hippocampus Only']
  numbers: {WholeBrain: ST154SV + ST152SV + ST18SV + ST77SV, ICV: ST10CV}
- table: UPENNBIOMK_ROCHE_ELECSYS
  date: EXAMDATE
  order: [BATCH]
  numbers: {ABETA: ABETA42, TAU: TAU, PTAU: PTAU}
  limits: {ABETA: [abeta42, 200, 1700], TAU: [tau, 80, 1300], PTAU: [ptau, 8, 120]}
- table: UCBERKELEYFDG_8mm
  date: EXAMDATE
  pivot: [ROINAME, MEAN]
  numbers: {FDG: MetaROI / Top50PonsVermis}
# The tracers' scales differ, so each has its own column.
- &amyloid
  table: UCBERKELEY_AMY_6MM
  date: SCANDATE
  order: [IMAGE_RESOLUTION]
  where: TRACER == 'FBP' and qc_flag not in ['0', '-2']
  numbers: {AV45: SUMMARY_SUVR}
- <<: *amyloid
  where: TRACER == 'FBB' and qc_flag not in ['0', '-2']
  numbers: {FBB: SUMMARY_SUVR}
- table: UPENN_PLASMA_FUJIREBIO_QUANTERIX
  date: EXAMDATE
  numbers: {pT217: pT217_F}
