struct Grid { float* cells; };
