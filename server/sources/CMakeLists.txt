gslb_subfolders()
