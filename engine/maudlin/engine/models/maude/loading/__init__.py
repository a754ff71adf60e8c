"""Reading Maude files and handing their modules to Maude."""
