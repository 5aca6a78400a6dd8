numagauge_folder(placement STATIC USES topology LIBRARIES external::numa OpenMP::OpenMP_CXX)
