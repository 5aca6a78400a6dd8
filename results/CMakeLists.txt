numagauge_folder(results STATIC USES base)
