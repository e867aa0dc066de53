"""The compiled part of reading, in the language of `apriori_home.native`."""
