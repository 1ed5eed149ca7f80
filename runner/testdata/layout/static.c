int Static(int x) { return x * 5; }
