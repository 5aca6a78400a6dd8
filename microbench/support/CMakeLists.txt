numagauge_folder(probe_support STATIC USES harness LIBRARIES external::hwy OpenMP::OpenMP_CXX)
