// Loads evcheck's shared libraries and does nothing: no lookup can take less time than this.
int main() {}
