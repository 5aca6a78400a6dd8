# An object library, so that the linker keeps each application's registration.
numagauge_folder(apps OBJECT EXCLUDE "_fuzz\\.cpp$" USES harness
                 LIBRARIES external::hwy PNG::PNG TIFF::TIFF JPEG::JPEG ZLIB::ZLIB)
