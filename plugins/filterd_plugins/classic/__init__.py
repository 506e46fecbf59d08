"""The classifiers of the Reuters study by Dumais, Platt, Heckerman and Sahami."""
