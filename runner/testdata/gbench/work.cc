double GetSeconds() { return 1e-4; }
