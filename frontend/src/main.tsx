import "./styles/index.css";
import "./features/registry";
