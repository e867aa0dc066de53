"""The stock BOINC server as the grid."""
