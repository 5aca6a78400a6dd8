numagauge_folder(existing STATIC UNTIMED USES placement LIBRARIES external::numa)
